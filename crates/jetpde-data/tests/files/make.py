"""Writes the files beside it. Each holds u[i, j] = 10*x[i] + t[j]. Needs h5py, netCDF4, openpyxl and scipy."""

import h5py
import netCDF4
import numpy as np
import openpyxl
import scipy.io

x, t = np.array([1.0, 2.0]), np.array([0.25, 0.5])
u = np.add.outer(10 * x, t)

with h5py.File("groups.h5", "w") as file:
    file["run/x"], file["run/t"], file["note"] = x.astype(">i2"), t.astype("f4"), "text"
    file.create_dataset("run/u", data=u, compression="gzip", shuffle=True)
    file["psi"] = 1j * u
    file["log"] = np.array([(1, 2.5), (3, 4.5)], [("count", "i4"), ("level", "f8")])
    file.create_dataset("huge", shape=(10**6, 10**6), dtype="f8", chunks=(10, 10))

with h5py.File("cells.mat", "w", userblock_size=512) as file:
    file["#refs#/a"] = u.T
    file["runs"] = np.array([[file["#refs#/a"].ref]], h5py.ref_dtype)
    file["runs"].attrs["MATLAB_class"] = np.bytes_("cell")
    file["grid/x"] = x[None]
with open("cells.mat", "r+b") as raw:
    raw.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")

for name, form in [("classic.nc", "NETCDF3_CLASSIC"), ("modern.nc", "NETCDF4")]:
    with netCDF4.Dataset(name, "w", format=form) as file:
        for axis, values in [("t", t), ("x", x)]:
            file.createDimension(axis, None if axis == "t" else len(values))
            file.createVariable(axis, "f8", (axis,))[:] = values
        packed = file.createVariable("u", "i2", ("t", "x"), fill_value=-1)
        packed.scale_factor, packed.add_offset = 0.25, 10.0
        packed[:] = np.ma.masked_greater(u.T, 20.3)
        file.createVariable("unwritten", "f4", ("t", "x"))[0, 0] = 1

book = openpyxl.Workbook()
book.active.append(["A cover sheet"])
sheet = book.create_sheet("Data")
for row in [["Run 7"], [], [None, "x (m)", "t", "u"], *([None, a, b, 10 * a + b] for a in x for b in t)]:
    sheet.append(row)
book.save("titled.xlsx")

np.savez_compressed("arrays.npz", x=x, t=t, u=u)
np.save("u.npy", np.asfortranarray(u))
scipy.io.savemat("struct.mat", {"run": {"u": u, "note": "text"}, "cell": np.array([x, "a"], object)})
