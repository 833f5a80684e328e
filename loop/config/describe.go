package config

// Describe gives the check's command, or states its criterion.
func (c Check) Describe() string {
	if c.Criterion != nil {
		return c.Criterion.String()
	}
	return c.Run
}

// DescribeWithDir also says where the check runs, unless that is the root.
func (c Check) DescribeWithDir() string {
	if c.Dir == "" || c.Dir == "." {
		return c.Describe()
	}
	return c.Describe() + " in " + c.Dir
}
