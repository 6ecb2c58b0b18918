"""The frames and columns of other libraries, such as polars and Arrow, as those of pandas."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from narwhals.typing import IntoFrame

Frame: TypeAlias = "IntoFrame"  # a frame of pandas, or one that `as_pandas` converts


def as_pandas(data: Any) -> Any:
    """Return another library's frame as a DataFrame, and anything that is not one unchanged.

    Its column becomes a pandas array and not a Series, as it has no index to be matched by.
    """
    # Mappings have `items`, as do the frames of pandas and Dask.
    if hasattr(data, "items") or not (hasattr(data, "to_pandas") or hasattr(data, "collect")):
        return data
    import narwhals as nw

    if not hasattr(data, "to_pandas"):
        if not isinstance(lazy := nw.from_native(data, pass_through=True), nw.LazyFrame):
            return data
        data = lazy.collect().to_native()
    result = data.to_pandas()
    if nw.dependencies.is_polars_dataframe(data):
        # Only an Enum declares an order. A Categorical's would depend on the order of the rows.
        for name, dtype in nw.from_native(data).schema.items():
            if dtype == nw.Categorical:
                used = result[name].cat.remove_unused_categories()
                result[name] = used.cat.reorder_categories(sorted(used.cat.categories))
    return result.array if result.ndim == 1 else result
