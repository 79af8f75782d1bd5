"""Writes the files beside it. Each holds u[i, j] = 10*x[i] + t[j].

Needs h5py, netCDF4, odfpy, openpyxl, pandas, pyarrow, scipy, tables and xarray.
"""

import h5py
import netCDF4
import numpy as np
import openpyxl
import pandas as pd
import scipy.io
import xarray as xr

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

# The rest hold u at two times, half an hour before and after the end of a month.
times = pd.to_datetime(["2021-03-31 23:30", "2021-04-01 00:30"])
data = xr.Dataset({"u": (("x", "time"), u)}, {"x": x, "time": times})
frame = data.to_dataframe()

frame.to_excel("merged.xlsx")
frame.to_excel("merged.ods")
frame.reset_index().assign(well=["A1", "B1", None, "A1"]).to_parquet("frame.parquet", compression="zstd")
frame.reset_index().to_hdf("frame.h5", key="frame", mode="w")
frame.to_csv("frame.csv.gz", compression={"method": "gzip", "mtime": 0})
np.savez("dated.npz", **{name: column.to_numpy() for name, column in frame.reset_index().items()})

data["z"], data["bounds"] = 2 * data.u, (("x", "ends"), np.c_[x - 0.5, x + 0.5])
data.x.attrs["bounds"] = "bounds"
data.to_netcdf(
    "dated.nc", encoding={"time": {"units": "hours since 1-1-1 00:00:0.0", "calendar": "standard", "dtype": "f8"}}
)
with netCDF4.Dataset("dated.nc", "a") as file:
    file.createDimension("k", 4000)
    file.createVariable("other", "f4", ("k",), compression="bzip2")[:] = np.arange(4000) // 100

with h5py.File("scales.h5", "w") as file:
    file["depth"], file["when"] = x, t
    file.create_dataset("u", data=u, compression="lzf")
    file.create_dataset("ones", data=np.ones(500), compression="lzf")
    for axis, name in enumerate(["depth", "when"]):
        file[name].make_scale()
        file["u"].dims[axis].attach_scale(file[name])
    narrow = h5py.h5t.STD_I16LE.copy()
    narrow.set_precision(12)
    h5py.h5d.create(file.id, b"counts", narrow, h5py.h5s.create_simple((2,)))
    file["counts"][:] = [-5, 7]
    layout = h5py.VirtualLayout((2,), "f8")
    layout[:] = h5py.VirtualSource(file["when"])
    file.create_virtual_dataset("virtual", layout)

book = openpyxl.Workbook()
for row in [
    ["t", "u", "v", None, "density", 998],
    *([k, k * k, f"=2*B{k + 2}"] for k in range(4)),
    ["=MAX(A2:A5)", "=SUM(B2:B5)"],
]:
    book.active.append(row)
book.save("formulas.xlsx")
