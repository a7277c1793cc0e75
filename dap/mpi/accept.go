package mpi

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"time"

	"cudalens/dap/wire"
)

// listen returns the options and the environment with which a rank finds the job.
func (j *job) listen() (options, env []string, err error) {
	local, err := listenLocally()
	if err != nil {
		return nil, nil, err
	}
	j.listeners = append(j.listeners, local)
	options = []string{"--socket=" + local.Addr().String()}
	if j.RankNetwork == "" {
		return options, nil, nil
	}
	secret := rand.Text()
	network, err := listenForNodes(j.RankNetwork, secret)
	if err != nil {
		return nil, nil, err
	}
	j.listeners = append(j.listeners, network)
	return append(options, "--network="+network.Addr().String()), []string{secretVariable + "=" + secret}, nil
}

func (j *job) stopListening() {
	for _, listener := range j.listeners {
		_ = listener.Close()
	}
}

func (j *job) accept(ctx context.Context, listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			j.editor.Say("A rank could not connect (%v). Debug fewer ranks, or raise the limit on open files.", err)
			j.end()
			return
		}
		go j.greet(ctx, conn)
	}
}

func (j *job) greet(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	_, local := conn.(*net.UnixConn)
	if local && !sameUser(conn) {
		return
	}
	_ = conn.SetDeadline(time.Now().Add(greetingTimeout))
	peer := wire.NewConn(conn, conn)
	message, err := peer.Read()
	_ = conn.SetDeadline(time.Time{})
	switch hello := wire.Body[greeting](message); {
	case err != nil:
	case !hello.Editor && len(hello.CommandLine) > 0:
		j.serveRank(&rank{greeting: hello, session: peer, socket: conn, local: local})
	case hello.Editor && local:
		j.serveChild(ctx, hello.Rank, peer, conn)
	}
}
