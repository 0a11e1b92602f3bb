import numpy as np

import nnkit

BLANK = -9999


class AsciiGridWriter(nnkit.Writer):
    """The first layer as an Esri ASCII grid."""

    @classmethod
    def check(cls, header):
        if not header.is_grid or header.times is not None:
            raise nnkit.InputError("an ASCII grid holds one map: write points or times to .nc")
        steps = np.abs(np.r_[np.diff(header.x), np.diff(header.y)])
        if not np.allclose(steps, steps[0], atol=0):
            raise nnkit.InputError("an ASCII grid needs square cells")

    def write(self, start, values):
        x, y = self.header.x, self.header.y
        head = {
            "ncols": len(x),
            "nrows": len(y),
            "xllcenter": x.min(),
            "yllcenter": y.min(),
            "cellsize": np.ptp(x) / (len(x) - 1),
            "nodata_value": BLANK,
        }
        lines = "\n".join(f"{key} {value:.12g}" for key, value in head.items())
        north_up = values[0, 0][np.ix_(np.argsort(-y), np.argsort(x))]
        np.savetxt(self.path, np.nan_to_num(north_up, nan=BLANK), "%.7g", header=lines, comments="")


@nnkit.hookimpl
def nnkit_writer():
    return AsciiGridWriter
