package casefile

import "time"

// Deployment is what patrol tells the command line of the stack that it runs in.
type Deployment struct {
	Format int `json:"format"`
	// Settings are the deployed ones, as YAML.
	Settings string `json:"settings,omitempty"`
	Build    string `json:"build,omitempty"`
	// Rehearsal is the format of the rehearsals that its functions take. It is empty if they take none.
	Rehearsal string `json:"rehearsal,omitempty"`
	// Installations are the lives of the stacks that have used this ledger, oldest first.
	Installations []Installation `json:"installations,omitempty"`
}

// NoteEvery is how old the latest installation's SeenAt may get, so that a quiet patrol seldom writes.
const NoteEvery = 24 * time.Hour

// Installation is the life of one CloudFormation stack.
type Installation struct {
	ID     string    `json:"id,omitempty"`
	Since  time.Time `json:"since"`
	SeenAt time.Time `json:"seen_at"`
}

// Latest is the newest installation, or the zero one.
func (d *Deployment) Latest() Installation {
	if len(d.Installations) == 0 {
		return Installation{}
	}
	return d.Installations[len(d.Installations)-1]
}

// See notes that an installation is alive.
func (d *Deployment) See(id string, now time.Time) {
	if len(d.Installations) == 0 || d.Latest().ID != id {
		d.Installations = append(d.Installations, Installation{ID: id, Since: now})
	}
	// Patrol calls this hourly, so an hour early is in time.
	if latest := &d.Installations[len(d.Installations)-1]; now.Sub(latest.SeenAt) >= NoteEvery-time.Hour {
		latest.SeenAt = now
	}
}

// Uninstall is a request that a stack wind down. It binds only the installation that received it.
type Uninstall struct {
	Halt
	Installation string `json:"installation,omitempty"`
}

// BeginUninstall pauses the fleet, unless a person already has.
func (f *Fleet) BeginUninstall(halt Halt, installation string) {
	if f.Uninstall == nil {
		f.Uninstall = &Uninstall{Halt: halt}
	}
	f.Uninstall.Installation = installation
	if f.Paused == nil {
		f.Paused = new(f.Uninstall.Halt)
	}
}

// PausedByPerson reports whether there is a pause other than the one that an uninstall set.
func (f *Fleet) PausedByPerson() bool {
	if f.Paused == nil {
		return false
	}
	return f.Uninstall == nil || !f.Paused.At.Equal(f.Uninstall.At) || f.Paused.Reason != f.Uninstall.Reason
}

// EndUninstall lifts the pause that BeginUninstall set, and leaves a person's own. The pause rolls resizes back,
// which is no reason for the breaker to hold the next installation.
func (f *Fleet) EndUninstall() {
	if !f.PausedByPerson() {
		f.Paused = nil
	}
	if f.Tripped == nil || !f.Tripped.At.Before(f.Uninstall.At) {
		f.Tripped, f.Failures, f.Failing = nil, nil, nil
	}
	f.Uninstall = nil
}
