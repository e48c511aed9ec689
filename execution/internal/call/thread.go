package call

// Opened says whether the thread has a conversation that a turn would continue.
func (t Thread) Opened() bool { return t.conversation != nil && *t.conversation != "" }
