// Package launcher knows the programs that start parallel jobs: how to make them start any program, and how they tell a process its rank.
package launcher

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Known reports whether a program is one of the usual launchers.
func Known(program string) bool {
	return slices.Contains([]string{"mpirun", "mpiexec", "mpiexec.hydra", "mpirun.openmpi", "mpirun.mpich", "orterun", "prterun", "srun", "torchrun"}, filepath.Base(program))
}

// Options returns what must follow a launcher's own arguments for it to start cudalens, which torchrun would take for a Python script.
func Options(launcher []string) []string {
	if IsTorchrun(launcher) && !has(launcher, "--no-python", "--no_python") {
		return []string{"--no-python"}
	}
	return nil
}

// IsTorchrun reports whether a launcher's command line runs torchrun.
func IsTorchrun(launcher []string) bool { return has(launcher, "torchrun", "torch.distributed.run") }

func has(words []string, names ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, filepath.Base(word)) })
}

// UnderTorchrun reports whether torchrun started this process.
func UnderTorchrun() bool { return os.Getenv("TORCHELASTIC_RUN_ID") != "" }

// OwnRank reads this process's rank and the job's size, 0 if unknown, from the innermost launcher.
// Slurm comes late because it also starts the daemons of the others.
func OwnRank() (rank, size int, ok bool) {
	variables := [][2]string{
		{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
		{"PMI_RANK", "PMI_SIZE"},
		{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
		{"PMIX_RANK", ""},
		{"PALS_RANKID", ""},
		{"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
		{"SLURM_PROCID", "SLURM_NTASKS"},
		{"RANK", "WORLD_SIZE"},
	}
	if UnderTorchrun() {
		variables = variables[len(variables)-1:]
	}
	for _, names := range variables {
		if rank, err := strconv.Atoi(os.Getenv(names[0])); err == nil {
			size, _ := strconv.Atoi(os.Getenv(names[1]))
			return rank, size, true
		}
	}
	return 0, 0, false
}
