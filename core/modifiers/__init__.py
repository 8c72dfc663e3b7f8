"""Small steps on foot targets or on a `Motion`, with named inputs. `space/evaluator.py` has their order."""
