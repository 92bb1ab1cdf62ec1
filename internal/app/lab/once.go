package lab

// Once runs a variant a single time, for a lab that studies its result and not its
// time: it compares nothing and adds no row. It reports whether the variant ran,
// which it may not if the device lacks something.
func (p *Problem) Once(v Variant) bool {
	s := p.s
	if s.runner.onlyStudent {
		return false
	}
	v.HostClock = true // which needs no event
	err := attempt(func() {
		p.each(array.prepare)
		s.trial(v, s.kernel(v))()
	})
	if isLack(err) {
		s.Note("“%s” was skipped: %v.", v.Name, err)
		return false
	}
	s.Must(err)
	return true
}
