package backends

// ToolCall is what a CLI has just said of one of the model's tool calls. Several
// may tell of one call, and each may leave out what an earlier one had.
type ToolCall struct {
	// ID tells it from the other calls that have not ended.
	ID string
	// Activity is the call in one short line, for people.
	Activity string
	// Input and Result are only compared. They hold nothing that differs between
	// two equal calls, such as an id or a duration.
	Input, Result string
	// Command is the command line, if the call runs one.
	Command string
	Ended   bool
}

// Use passes a call to Called, unless that is nil.
func (t Turn) Use(call ToolCall) {
	if t.Called != nil {
		t.Called(call)
	}
}
