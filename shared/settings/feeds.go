package settings

// Feed is how Lambda hands one queue's messages to a function.
type Feed struct {
	BatchSize int
	// WindowSeconds is how long a batch that is not full waits for more.
	WindowSeconds int
	// Concurrency is the most invocations that run at once.
	Concurrency int
}

// EventFeed lets the alarms of an instance and its volumes arrive together. Triage reads about one instance's history
// a second, so a full batch takes half its timeout. With the commands' two and patrol, three of a new account's ten
// invocations are left for steps.
func EventFeed() Feed { return Feed{BatchSize: 50, WindowSeconds: 5, Concurrency: 6} }

// CommandFeed has the largest batch that needs no window, and the least concurrency that Lambda allows.
func CommandFeed() Feed { return Feed{BatchSize: 10, Concurrency: 2} }

// DeliveryFeed hands over one message at a time, so that a slow endpoint delays no other page.
func DeliveryFeed() Feed { return Feed{BatchSize: 1, Concurrency: 2} }
