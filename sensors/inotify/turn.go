package inotify

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

// All of a user's runs draw on one allowance of watches. Each holds shareLock,
// shared, while it has any. Those that find too few line up on lineLock.
const (
	shareLock = "watches.lock"
	lineLock  = "watches-line.lock"
	// longestWait ends the wait for a run that may never end, such as a server.
	longestWait = 10 * time.Minute
	// freeingTime is how long the kernel may take to free the watches of a run that has ended.
	freeingTime = 200 * time.Millisecond
)

// watchInTurn watches the whole root, and waits for other runs to end if it must.
func (s *Sensor) watchInTurn() (err error) {
	if s.share, err = s.openLock(shareLock); err != nil {
		return err
	}
	if done, err := s.tryWatching(queues); done {
		return err
	}
	line, err := s.openLock(lineLock)
	if err != nil {
		return err
	}
	defer line.Close()
	deadline := time.Now().Add(longestWait)
	s.meter.Wait("other runs to free their inotify watches")
	defer s.meter.Wait("")
	s.release()
	if err := flock(line, unix.LOCK_EX); err != nil {
		return err
	}
	for pause, alone := 10*time.Millisecond, 0; alone < 2 && time.Now().Before(deadline); pause = min(2*pause, time.Second) {
		if done, err := s.tryWatching(queues); done {
			return err
		}
		s.release()
		if flock(s.share, unix.LOCK_EX|unix.LOCK_NB) == nil {
			alone, pause = alone+1, freeingTime
			s.release()
		}
		time.Sleep(pause)
	}
	// No waiting will help. Half as many watches do without the data events.
	if _, err = s.tryWatching(dataQueue); errors.Is(err, unix.EMFILE) {
		err = fmt.Errorf("%w; raise fs.inotify.max_user_instances", err)
	}
	return err
}

// tryWatching sets s.watcher, and reports false if the user has too few watches or instances left.
func (s *Sensor) tryWatching(used queue) (done bool, err error) {
	if err := flock(s.share, unix.LOCK_SH); err != nil {
		return true, err
	}
	if s.watcher, err = s.newWatcher(used); err != nil {
		return !errors.Is(err, unix.EMFILE), err
	}
	s.watcher.watchAll(s.root, receipt.RootPath, &s.meter.Done)
	if s.git != nil {
		s.watcher.watchAll(s.git, receipt.GitName, &s.meter.Done)
	}
	overOwnLimit := s.MaxWatches > 0 && len(s.watcher.folders[mainQueue]) > s.MaxWatches
	return overOwnLimit || !s.watcher.exhausted.Load(), nil
}

func (s *Sensor) release() {
	if s.watcher != nil {
		s.watcher.close()
		s.watcher = nil
	}
	_ = flock(s.share, unix.LOCK_UN) // unlocking an open file cannot fail
}

func (s *Sensor) openLock(name string) (*os.File, error) {
	if err := os.MkdirAll(s.lockFolder, 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(s.lockFolder+"/"+name, os.O_RDWR|os.O_CREATE, 0o600)
}

func flock(file *os.File, how int) error { return unix.Flock(int(file.Fd()), how) }
