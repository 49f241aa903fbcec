package exec

import "strings"

const maxInstalled = 4096

type installedKey struct {
	asked string
	stamp stamp
}

// confirm records what the kernel loaded for a.
func (w *watcher) confirm(a *attempt, image image) {
	var programs []*program
	switch {
	case a.target == nil:
	case a.target.stamp == image.program.stamp:
		programs = append(programs, w.identify(image.program, a.name))
	case a.name.isPassedIn(image.args):
		programs = append(programs, w.identify(a.target, a.name), w.identify(image.program, interpreterName(a.process.pid, image.args)))
		w.noteArrival(a.target.stamp)
	}
	if programs == nil {
		programs = append(programs, w.identify(image.program, name{}))
	}
	w.noteArrival(image.program.stamp)
	start := w.ledger.started(w.family.parentOf(image.lineage), image.args, programs...)
	w.family.remember(image.lineage, start)
}

func (w *watcher) noteArrival(s stamp) {
	if len(w.arrives) < maxPrograms {
		w.arrives[s] = true
	}
}

// identify returns the ledger's entry for f, which was asked for by that name.
func (w *watcher) identify(f *file, asked name) *program {
	key := installedKey{asked.path, f.stamp}
	if known := w.installed[key]; known != nil {
		return known
	}
	path := f.path()
	content, installed := w.digester.digest(f, path)
	p := w.ledger.program(identity{path: path, invoked: w.resolver.alias(asked, f, path), content: content})
	if installed && strings.HasPrefix(asked.path, "/") && len(w.installed) < maxInstalled {
		w.installed[key] = p
	}
	return p
}
