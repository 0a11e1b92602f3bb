K = {}


def P(n, d):
    return K.get(n, d)
