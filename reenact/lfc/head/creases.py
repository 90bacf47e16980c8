class Creases:
    def __init__(self, *a): pass
    def draw(self, *a): pass
def creases_shown(cues): return cues.opening[:1]
