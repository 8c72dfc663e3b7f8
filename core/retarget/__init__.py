"""Moving clips from one rig to another.

`matching` chooses the way. One skeleton, or a copy of it in disguise (`twins`), takes the motion exactly
(`same_skeleton`). Any other goes part by part: `body` finds the parts, `stance` lines them up, `pairing` says which
drives which, `transfer` poses a `proxy` of the target, `planting` stands that on its floor, and `controls` turns it
into the rig's channels.
"""
