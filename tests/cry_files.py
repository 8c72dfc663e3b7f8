"""CryEngine files for tests: our own, the manual's, and a writer of the binary form."""

import re
import struct
from xml.etree import ElementTree

SAMPLE = """<ParaGroup Author="Zoë">
 <VEGPARAMS Idle2Move="1"/>
 <Dimensions>
  <Param Name="BlendWeight" Min="0" Max="1" Cells="3" Scale="2.5"/>
  <Param Name="TurnSpeed" Min="-1.5" Max="1.5" Cells="4" EKey="0.5" Locked="1" JointName="Hips"/>
 </Dimensions>
 <AdditionalExtraction>
  <Param Name="MoveSpeed"/>
 </AdditionalExtraction>
 <ExampleList>
  <Example AName="idle" SetPara0="0" SetPara1="-1.5" UseDirectlyForDeltaMotion1="1"/>
  <Example AName="café &amp; walk" SetPara0="1" SetPara1="-1.5"/>
  <Example AName="run" PlaybackScale="1.25" SetPara0="0" SetPara1="0"/>
 </ExampleList>
 <ExamplePseudo>
  <Pseudo p0="0" p1="2" w0="-1" w1="2"/>
 </ExamplePseudo>
 <Blendable>
  <Face p0="0" p1="1" p2="3"/>
 </Blendable>
 <MotionCombination>
  <NewStyle Style="old"/>
 </MotionCombination>
 <JointList>
  <Joint Name="Hips"/>
 </JointList>
 <Studio Reviewed="yes">
  <Note>Keep me</Note>
 </Studio>
</ParaGroup>
"""


def real_files(shared):
    """Return the text of each complete example in the manual, and of each real file, by a file name."""
    manual = (shared / "sources/cryengine-blend-spaces.txt").read_text(encoding="utf-8")
    found = re.finditer(r"<(ParaGroup|CombinedBlendSpace)>.*?</\1>", manual, re.DOTALL)
    texts = {f"manual{n}.{'bspace' if m[1] == 'ParaGroup' else 'comb'}": m[0] for n, m in enumerate(found)}
    texts |= {path.name: path.read_text() for path in (shared / "data/cryengine").glob("*.bspace")}
    assert len(texts) == 22
    return texts


def to_binary(text):
    elements = list(ElementTree.fromstring(text).iter())
    nodes, attributes, children, strings = (bytearray() for _ in range(4))

    def string(value):
        start = len(strings)
        strings.extend(value.encode() + b"\0")
        return start

    for element in elements:
        names = string(element.tag), string((element.text or "").strip())
        firsts = len(attributes) // 8, len(children) // 4
        nodes += struct.pack("<IIHHIII4x", *names, len(element.attrib), len(element), 0, *firsts)
        attributes += b"".join(struct.pack("<II", string(k), string(v)) for k, v in element.attrib.items())
        children += b"".join(struct.pack("<I", elements.index(child)) for child in element)
    header, start = [], 44
    for block, size in ((nodes, 28), (attributes, 8), (children, 4), (strings, 1)):
        header += [start, len(block) // size]
        start += len(block)
    return b"CryXmlB\0" + struct.pack("<9I", start, *header) + nodes + attributes + children + strings
