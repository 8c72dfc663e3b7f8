"""What the names of bones suggest about the parts of a body. BoneLayout decides where they say nothing."""

from __future__ import annotations

from ..analysis.name_hints import whole, words

HEAD = words(r"(?<!fore)(?<!over)head")
NECK = words(r"neck")
SPINE = words(r"spine|waist|abdomen")
TAIL = words(r"(?<!pony)(?<!pig)(?<!twin)tail")
ARM = words(r"arm(?!atur|ou?r)|hand|shoulder|shldr|clav|collar|elbow|wrist|humerus")
SHOULDER = words(r"clav|collar|scap")
FOREARM = words(r"(fore|low(er)?|lo)[\W_]*arm|arm[\W_]*(low|lwr|fore)|elbow|radius")
HAND = words(r"hand(?!le)|wrist")
FINGER = words(r"thumb|index|middle|ring|pink|little|finger|digit")
FINGERS = {
    "thumb": words(r"thumb"),
    "index": words(r"index|point"),
    "middle": words(r"mid"),
    "ring": words(r"ring"),
    "little": words(r"pink|little|small"),
}
PALM = words(r"carpal|palm|inhand")
SHIN = words(r"shin|calf|low(er)?[\W_]*leg")
ANKLE = words(r"ankle|foot")
TWIST = words(r"twist|twst|roll")
STRETCH = words(r"stretch")
# A bone that only marks where its parent ends.
END = words(whole("end|top|tip|nub|site"))
# A bone that steers others, and one that something else than the body hangs from.
HELPER = words(r"pole|target|ctrl|control|camera|look|" + whole("ik|ctl|aim|pt"))
PROP = words(r"weapon|sword|shield|socket|slot|attach|holder|" + whole("prop|gun|item"))
APPENDAGE = words(r"wing|cape|cloak|hair|breast|skirt|tail|scarf|coat|cloth|antenna|" + whole("ears?"))
