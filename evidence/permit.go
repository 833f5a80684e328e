package evidence

// A Permit is a permission that an option of a Question needs. Choosing that option grants it.
type Permit struct {
	Option int       `json:"option"` // counts from 1
	Kind   GrantKind `json:"kind"`
	Name   string    `json:"name"`
}

// PermitsOf lists the permissions that come with an option.
func (q Question) PermitsOf(option int) (permits []Permit) {
	for _, p := range q.Permits {
		if p.Option == option {
			permits = append(permits, p)
		}
	}
	return permits
}

// Choose gives the answer of a person who chooses an option, which counts from 1.
func (q Question) Choose(option int, by string) Answer {
	answer := Answer{Question: q.Text, Option: q.Options[option-1], By: by}
	for _, p := range q.PermitsOf(option) {
		answer.Grants = append(answer.Grants, Grant{Kind: p.Kind, Name: p.Name, By: by})
	}
	return answer
}
