"""A renderer that ray casts primitives and rasterizes meshes. It needs no display or OpenGL."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from motorium.rendering.rasterizer import TriangleMesh
from motorium.utils.array_math import FloatArray, compute_norm, normalize

BOX, CYLINDER, SPHERE = 0, 2, 3  # Values of `Solid.round_axis_count`.

_LIGHT_DIRECTION = normalize(np.array([-0.45, -0.6, -0.65]))  # To the light, in the camera frame.
_SHADE_COSINES = np.linspace(0, 1, 128)[:, None]  # Lookup table over the angle of incidence.
_DIFFUSE_SHADES = 0.5 + 0.5 * _SHADE_COSINES
_SPECULAR_SHADES = 0.1 * _SHADE_COSINES**12
_MARGIN_FRACTION = 0.12  # Of the image's longer side.


@dataclass(frozen=True, eq=False)
class Solid:
    """A convex primitive that is round in its first `round_axis_count` axes and flat in the rest.

    Attributes:
        round_axis_count: `BOX`, `SPHERE`, or `CYLINDER`, whose axis is z.
        half_extents: In meters, shape (3,).
        rotation, center: The pose in the world frame. The columns of `rotation` are the axes.
        color: RGB in [0, 1].
        mesh: If set, it is rendered instead, and the primitive is its bounding box.
    """

    round_axis_count: int
    half_extents: FloatArray
    rotation: FloatArray
    center: FloatArray
    color: FloatArray
    mesh: TriangleMesh | None = None

    @property
    def cache_key(self) -> Hashable:
        """A key that is equal for solids that render identically."""
        arrays = (self.half_extents, self.rotation, self.center, self.color)
        return self.round_axis_count, self.mesh, *(array.tobytes() for array in arrays)


@dataclass(frozen=True, eq=False)
class _ImagePatch:
    """The depth and color buffers of one solid, within its bounding `window` in the image."""

    window: tuple[slice, slice]
    depth: FloatArray
    pixels: NDArray[np.uint32]


class OrthographicCamera:
    """A camera that views `target` along `forward`. `image_size` is (width, height) in pixels."""

    def __init__(
        self,
        target: FloatArray,
        forward: FloatArray,
        image_size: tuple[int, int],
        pixels_per_meter: float,
    ) -> None:
        self._projection = pixels_per_meter * _compute_camera_axes(forward)
        self._offset = np.array([*image_size, 0]) / 2 - self._projection @ target
        self._image_size = image_size
        self._patches: dict[Hashable, _ImagePatch] = {}

    @classmethod
    def from_solids(cls, solids: Iterable[Solid], forward: FloatArray, longer_side_px: int) -> Self:
        """Build a camera that frames `solids` with a margin."""
        axes = _compute_camera_axes(forward)
        centers, half_extents = np.array(
            [(axes @ s.center, np.abs(axes @ s.rotation) @ s.half_extents) for s in solids]
        ).swapaxes(0, 1)
        lower, upper = (centers - half_extents).min(axis=0), (centers + half_extents).max(axis=0)
        extent = (upper - lower)[:2] + _MARGIN_FRACTION * (upper - lower)[:2].max()
        scale = longer_side_px / extent.max()
        width, height = (4 * round(side / 4) for side in extent * scale)
        return cls((lower + upper) / 2 @ axes, forward, (width, height), scale)

    def render(self, solids: Iterable[Solid], background: FloatArray) -> Image.Image:
        """Render `solids`, reusing the patches of those unchanged since the previous call."""
        width, height = self._image_size
        image = np.full((height, width), _pack_rgb(background))
        depth = np.full((height, width), np.inf, np.float32)
        previous_patches, self._patches = self._patches, {}
        for solid in solids:
            key = solid.cache_key
            patch = self._patches[key] = previous_patches.get(key) or self._render_patch(solid)
            is_nearer = patch.depth < depth[patch.window]
            np.copyto(depth[patch.window], patch.depth, where=is_nearer)
            np.copyto(image[patch.window], patch.pixels, where=is_nearer)
        return Image.frombuffer("RGBX", self._image_size, image, "raw", "RGBX", 0, 1).convert("RGB")

    def _render_patch(self, solid: Solid) -> _ImagePatch:
        axes = self._projection @ solid.rotation
        center = self._projection @ solid.center + self._offset
        spans, count = np.abs(axes[:2] * solid.half_extents), solid.round_axis_count
        half_size = compute_norm(spans[:, :count]) + spans[:, count:].sum(axis=1)
        corners = np.maximum([center[:2] - half_size, center[:2] + half_size + 2], 0)
        (left, top), (right, bottom) = np.minimum(corners, self._image_size).astype(int).tolist()
        shape = (bottom - top, right - left)
        patch_center = center[:2] - (left, top)
        if solid.mesh:
            depth, cosines = solid.mesh.rasterize(axes, patch_center, shape, _LIGHT_DIRECTION)
        else:
            image_to_solid = np.linalg.inv(axes * solid.half_extents)
            depth, cosines = _cast_rays(image_to_solid, solid.round_axis_count, patch_center, shape)
        window = np.s_[top:bottom, left:right]
        return _ImagePatch(window, depth + float(center[2]), _shade_pixels(solid.color, cosines))


def _cast_rays(
    image_to_solid: FloatArray, round_axis_count: int, center: FloatArray, shape: tuple[int, int]
) -> tuple[FloatArray, FloatArray]:
    """Return a unit solid's depth at each pixel, and the cosine of the light's incidence."""
    transform = image_to_solid.astype(np.float32)
    x = (np.arange(shape[1]) - center[0]).astype(np.float32)
    y = (np.arange(shape[0]) - center[1]).astype(np.float32)[:, None]
    origins = transform[:, 0, None, None] * x + transform[:, 1, None, None] * y
    depth, normals = _intersect_unit_solid(origins, transform[:, 2] + 1e-12, round_axis_count)
    normals = transform.T @ normals.reshape(3, -1)
    norms = np.sqrt((normals**2).sum(axis=0) + 1e-30)
    return depth, (_LIGHT_DIRECTION @ normals / norms).reshape(shape)


def _compute_camera_axes(forward: FloatArray) -> FloatArray:
    """Return the unit vectors right, down and forward, as rows."""
    right = normalize(np.cross(forward, [0, 0, 1]))
    return np.array([right, np.cross(normalize(forward), right), normalize(forward)])


def _shade_pixels(color: FloatArray, cosines: FloatArray) -> NDArray[np.uint32]:
    """Return packed pixels of `color`, shaded by the `cosines` of the light's incidence."""
    shades = _compute_shades(*color.tolist())
    return shades.take((cosines * (len(shades) - 1)).astype(int), mode="clip")


@lru_cache
def _compute_shades(*color: float) -> NDArray[np.uint32]:
    """Return the packed pixel of the RGB `color` for each of _SHADE_COSINES."""
    return _pack_rgb(np.array(color) * _DIFFUSE_SHADES + _SPECULAR_SHADES)


def _pack_rgb(colors: FloatArray) -> NDArray[np.uint32]:
    return ((255 * colors.clip(0, 1)).astype(int) @ [1, 1 << 8, 1 << 16]).astype("<u4")


def _intersect_unit_solid(
    origins: FloatArray, direction: FloatArray, round_axis_count: int
) -> tuple[FloatArray, FloatArray]:
    """Return the entry depth of parallel rays (infinity for a miss) and the normal there.

    This is the slab method, with the round axes treated together as one quadric.
    """
    t_enter = np.full(origins.shape[1:], -np.inf, np.float32)
    t_exit, normals = -t_enter, np.zeros_like(origins)
    round_axes = [slice(0, round_axis_count)] if round_axis_count else []
    for axes in round_axes + [slice(axis, axis + 1) for axis in range(round_axis_count, 3)]:
        origin, ray = origins[axes], direction[axes, None, None]
        squared_norm = (ray**2).sum()
        t_mid = -(origin * ray).sum(axis=0) / squared_norm
        discriminant = 1 - ((origin + t_mid * ray) ** 2).sum(axis=0)
        t_half = np.where(discriminant < 0, -np.inf, np.sqrt(np.abs(discriminant) / squared_norm))
        is_entry = (t_mid - t_half > t_enter) & (discriminant >= 0)
        normals *= ~is_entry
        normals[axes] += is_entry * (origin + (t_mid - np.maximum(t_half, 0)) * ray)
        t_enter, t_exit = np.maximum(t_enter, t_mid - t_half), np.minimum(t_exit, t_mid + t_half)
    return np.where(t_enter <= t_exit, t_enter, np.inf), normals
