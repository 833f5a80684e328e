package config

// Describe gives the check's command, or states its criterion.
func (c Check) Describe() string {
	if c.Criterion != nil {
		return c.Criterion.String()
	}
	return c.Run
}
