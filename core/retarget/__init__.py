"""Moving clips from one rig to another.

`matching` chooses the way. One skeleton takes the motion exactly (`same_skeleton`), and so do `disguised_copies` of it.
Any other goes part by part: `body` finds the parts, `stance` lines them up, `pairing` says which drives which,
`transfer` poses a `simple_rig` of the target, `planting` stands that on its floor, and `controls` turns it into the
rig's channels.
"""
