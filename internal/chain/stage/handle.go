package stage

// Handle is a Call with no exported name. A public type that embeds it shows its
// users nothing of this package, and [CallOf] still opens it.
type Handle struct{ held Call }

// Handle wraps the call.
func (c Call) Handle() Handle { return Handle{c} }

func (h Handle) call() Call { return h.held }

// CallOf returns the call in a Handle, or in a type that embeds one.
func CallOf(h interface{ call() Call }) Call { return h.call() }
