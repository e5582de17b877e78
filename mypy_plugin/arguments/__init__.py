"""`dp-argument`: calls that the library is certain to refuse. It states no rule, but asks the library itself.

No proof rests on this pass, so wherever it is in doubt it says nothing.
"""
