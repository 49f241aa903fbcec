package turnchain

import (
	"errors"
	"sync"
	"testing"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

func openTurn(t *testing.T, folder state.Folder, nonce byte) (*receipt.Opening, *Chain, error) {
	opening := &receipt.Opening{Root: "/p", Started: receipt.Now(), Nonce: receipt.Nonce{nonce}}
	chain, err := Create(folder, opening)
	if err != nil {
		t.Fatal(err)
	}
	return opening, chain, chain.Open()
}

func TestRunsThatRaceFormOneChain(t *testing.T) {
	folder := state.Folder(t.TempDir())
	opening, chain, _ := openTurn(t, folder, 1)
	actions := make([]receipt.Action, 40)
	var group sync.WaitGroup
	for i := range actions {
		group.Go(func() {
			actions[i] = receipt.Action{Root: "/p", Started: receipt.Now(), Nonce: receipt.Nonce{byte(i)}}
			member, err := Join(folder, &actions[i])
			if err := errors.Join(err, member.Deliver([]byte{byte(i)})); err != nil {
				t.Error(err)
			}
			member.Leave()
		})
	}
	group.Wait()
	runs, err := chain.Runs(0)
	if err != nil || len(runs) != len(actions) {
		t.Fatalf("%d runs, %v", len(runs), err)
	}
	previous := opening.Digest()
	for i, run := range runs {
		action := &actions[run.Receipt[0]]
		if want := (receipt.TurnLink{Opening: opening.Digest(), Index: i, Previous: previous}); *action.Turn != want || run.Action != action.Digest() {
			t.Fatalf("run %d has the link %+v", i, action.Turn)
		}
		previous = run.Action
	}
}

func TestOneTurnARootAndNoEndUnderALiveRun(t *testing.T) {
	folder := state.Folder(t.TempDir())
	_, chain, _ := openTurn(t, folder, 1)
	if _, _, err := openTurn(t, folder, 2); !errors.Is(err, ErrAlreadyOpen) {
		t.Errorf("a second begin: %v", err)
	}
	if member, err := Join(folder, &receipt.Action{Root: "/other"}); member != nil || err != nil {
		t.Errorf("a run in another root joined: %v", err)
	}
	member, _ := Join(folder, &receipt.Action{Root: "/p"})
	if _, err := chain.Freeze(); !errors.Is(err, ErrRunning) {
		t.Errorf("frozen under a live run: %v", err)
	}
	member.Leave()
	release, err := chain.Freeze()
	if err != nil {
		t.Fatal(err)
	}
	late := make(chan *Member)
	go func() {
		member, _ := Join(folder, &receipt.Action{Root: "/p"})
		late <- member
	}()
	err = chain.Close()
	if release(); err != nil || <-late != nil {
		t.Errorf("a run joined a turn that had ended: %v", err)
	}
}
