package launch

import (
	"encoding/json"
)

// Launchers are the settings that put something between the editor and the session. Their own packages read them.
type Launchers struct {
	Launcher    []string `json:"launcher" only:"launch" doc:"The command that starts a job's ranks, such as [\"mpirun\", \"-np\", \"4\"]. The program and its arguments are added to it."`
	Ranks       Ranks    `json:"ranks" only:"launch" doc:"The ranks to debug, such as [0, 2] or \"0,2-3\". By default all; the others run free."`
	RankNetwork string   `json:"rankNetwork" only:"launch" doc:"An address of this machine, with an optional port, at which ranks on other nodes reach the debugger. Without it nothing listens on a network."`
	FollowChild Child    `json:"followChild" only:"launch" doc:"Debug this process that the program starts, and not the program: a name, or an object with name and args."`
	Remote      Remote   `json:"remote" only:"launch" doc:"Launch on another machine over ssh: USER@HOST, or an object with host."`
}

// Ranks is a list of numbers or a string of ranges.
type Ranks json.RawMessage

// Child is the followChild setting.
type Child struct {
	Name string   `json:"name" doc:"The program's name, or the end of its path. For Python, the script's name will do."`
	Args []string `json:"args" doc:"Arguments that the process must all have."`
}

// Remote is the remote setting.
type Remote struct {
	Host         string   `json:"host" doc:"The machine, as ssh takes it."`
	SSHCommand   []string `json:"sshCommand,omitempty" doc:"The ssh client and its options. By default [\"ssh\"]."`
	Directory    string   `json:"directory,omitempty" doc:"The working folder there, which receives the copies. By default the home folder, or a cache folder when copying."`
	Copy         bool     `json:"copy,omitempty" doc:"Copy the program first. program and cwd then name this machine's files."`
	Files        []string `json:"files,omitempty" doc:"More files, folders or patterns to copy."`
	CudalensPath string   `json:"cudalensPath,omitempty" doc:"A cudalens that is installed there. By default this one is copied."`
}
