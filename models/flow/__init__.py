"""`flow`: a flow-matching transformer for any number of dancers."""
