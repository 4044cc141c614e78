"""Every change to a module goes through here: the verbs of the editor, and the larger edits that are made of them."""
