"""Small steps from a `Motion` to a `Motion`, each with named inputs. `space/evaluator.py` has their order."""
