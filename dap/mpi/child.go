package mpi

import (
	"context"
	"errors"
	"fmt"

	"cudalens/dap/relay"
	"cudalens/dap/wire"
)

// rankSession is how a child session's configuration names its rank.
type rankSession struct {
	Socket string `json:"socket"`
	Rank   int    `json:"rank"`
}

// Join serves a child session by linking its editor to the job, which runs in another process.
func Join(ctx context.Context, editor relay.Editor) error {
	session := wire.Arguments[struct{ RankSession rankSession }](editor.Launch).RankSession
	conn, err := dialLocally(session.Socket)
	if err != nil {
		return fmt.Errorf("the job of rank %d is no longer running; start its launch configuration again", session.Rank)
	}
	wire.NewConn(conn, conn).Send(wire.Event("greeting", greeting{Rank: session.Rank, Editor: true}))
	editor.DisownRestart()
	relay.Link{Editor: editor, In: conn, Out: conn, Lost: func() error {
		return errors.New("The job's session has ended, and this rank with it.")
	}}.Run(ctx)
	return nil
}
