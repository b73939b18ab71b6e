"""The compiled loops that encode sampled poses as the features of temporal nodes."""

import math

import numpy as np

from motorium.utils.array_math import BoolArray, FloatArray, IndexArray
from motorium.utils.compilation import jit_compile

# Weights and floors were tuned on the odd subjects of the benchmark. People differ most in pose,
# so the nodes encode mostly motion. A floor keeps normalization from amplifying noise.
_OFFSET_FLOOR = 0.1
_VELOCITY_FLOOR = 0.04
_AMPLITUDE_FLOOR = 0.06
_OFFSET_WEIGHT = 2.2
_DIRECTION_WEIGHT = 0.7
_VELOCITY_WEIGHT = 1.4
_CROSS_PRODUCT_WEIGHT = 3.0
_ELEMENTWISE_PRODUCT_WEIGHT = 3.4
_RMS_NODE_NORM = 2.8  # Fixed, or all small motions would be similar.
_MEAN_POSE_WEIGHT = 0.45
_DISTRIBUTION_WEIGHT = 0.85
_EXTREME_POSE_WEIGHT = 0.3
_EXTREME_HEIGHT_WEIGHT = 3.0  # Heights stay reliable where a side view confuses the limbs.
_HEAD_DISTANCE_WEIGHT = 1.2  # Of its logarithm, which resolves a hand at the face.
_HEAD_DISTANCE_FLOOR_M = 0.1

_MOTION_FEATURE_COUNT = 5  # For each coordinate of each feature vector.
_SIMD_WIDTH = 8  # Features are padded with zeros to a multiple, which makes distances faster.


@jit_compile
def compute_feature_vectors(
    poses: FloatArray, joints: IndexArray, weights: FloatArray, is_normalized: BoolArray
) -> tuple[FloatArray, FloatArray]:
    """Compute the vectors between pairs of `joints` (2, vectors). A start of -1 is the origin.

    Args:
        poses: (columns, nodes, 3, joints).
        weights: (3, vectors) factors on the result.

    Returns:
        The vectors (columns, nodes, 3 * vectors), and their lengths in meters.
    """
    column_count, node_count, vector_count = len(poses), poses.shape[1], len(is_normalized)
    vectors = np.empty((column_count, node_count, 3 * vector_count), np.float32)
    lengths = np.empty((column_count, node_count, vector_count), np.float32)
    for column in range(column_count):
        for node in range(node_count):
            pose, coordinates = poses[column, node], vectors[column, node]
            for vector in range(vector_count):
                start, end, square = joints[0, vector], joints[1, vector], 0.0
                for axis in range(3):
                    value = pose[axis, end] - (pose[axis, start] if start >= 0 else 0)
                    coordinates[axis * vector_count + vector] = value
                    square += value**2
                lengths[column, node, vector] = length = math.sqrt(square)
                scale = 1 / (length + 1e-9) if is_normalized[vector] else 1.0
                for axis in range(3):
                    coordinates[axis * vector_count + vector] *= scale * weights[axis, vector]
    return vectors, lengths


@jit_compile
def summarize_nodes(
    coordinates: FloatArray, poses: FloatArray, height_joints: IndexArray
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """Compute the features that ignore the order of `coordinates` (columns, nodes, size).

    Returns:
        For each column: the mean coordinates, the summary, the motion distribution, and a pair of
        the RMS amplitude and the displacement from the first node to the last, relative to it.
    """
    column_count, node_count, size = coordinates.shape
    block_count = math.ceil((4 * size + 2 * len(height_joints)) / _SIMD_WIDTH)
    summaries = np.zeros((column_count, block_count * _SIMD_WIDTH), np.float32)
    means = np.empty((column_count, size), np.float32)
    distributions, extents = np.empty((column_count, size), np.float32), np.empty((column_count, 2))
    for column in range(column_count):
        summary, total_variance, squared_displacement = summaries[column], 0.0, 0.0
        for i in range(size):
            total, square = 0.0, 0.0
            minimum = maximum = coordinates[column, 0, i]
            for node in range(node_count):
                value = coordinates[column, node, i]
                total, square = total + value, square + float(value) ** 2
                minimum, maximum = min(minimum, value), max(maximum, value)
            means[column, i] = mean = total / node_count
            variance = max(square / node_count - mean**2, 0)
            distributions[column, i] = math.sqrt(variance)
            total_variance += variance
            squared_displacement += (coordinates[column, -1, i] - coordinates[column, 0, i]) ** 2
            summary[i] = _MEAN_POSE_WEIGHT * mean
            summary[size + i] = _EXTREME_POSE_WEIGHT * minimum
            summary[2 * size + i] = _EXTREME_POSE_WEIGHT * maximum
        extents[column, 0] = amplitude = math.sqrt(total_variance)
        extents[column, 1] = math.sqrt(squared_displacement) / (amplitude + _AMPLITUDE_FLOOR)
        for i in range(size):
            distributions[column, i] *= _DISTRIBUTION_WEIGHT / (amplitude + 1e-6)
            summary[3 * size + i] = distributions[column, i]
        for i in range(len(height_joints)):
            minimum = maximum = poses[column, 0, 2, height_joints[i]]
            for node in range(node_count):
                height = poses[column, node, 2, height_joints[i]]
                minimum, maximum = min(minimum, height), max(maximum, height)
            summary[4 * size + 2 * i] = _EXTREME_HEIGHT_WEIGHT * minimum
            summary[4 * size + 2 * i + 1] = _EXTREME_HEIGHT_WEIGHT * maximum
    return means, summaries, distributions, extents


@jit_compile
def encode_nodes(
    coordinates: FloatArray, means: FloatArray, head_distances: FloatArray, summaries: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Encode the feature vectors `coordinates` as nodes (columns, nodes, features).

    A node holds the offset from the mean pose, the direction of motion, the velocity, and two
    products of offset and direction, which distinguish circular from back-and-forth motion.
    Its last features are the `head_distances` (columns, nodes, wrists) in meters.

    Returns:
        The nodes, and the coarse features: the mean of each half of them, then `summaries`.
    """
    column_count, node_count, size = coordinates.shape
    motion_size, wrist_count = _MOTION_FEATURE_COUNT * size, head_distances.shape[2]
    block_count = math.ceil((motion_size + wrist_count) / _SIMD_WIDTH)
    node_size = block_count * _SIMD_WIDTH
    nodes = np.zeros((column_count, node_count, node_size), np.float32)
    coarse = np.zeros((column_count, 2 * node_size + summaries.shape[1]), np.float32)
    half_weight = np.float32(math.sqrt(2) / node_count)  # Squared distances keep their scale.
    motion = np.empty((node_count, _MOTION_FEATURE_COUNT, size), np.float32)
    # The coordinates repeat, so that the next two axes of each vector are at fixed offsets.
    offset, direction = np.empty(2 * size, np.float32), np.empty(2 * size, np.float32)
    next_axis, last_axis = size // 3, 2 * size // 3
    for column in range(column_count):
        squared_speed = square = 0.0
        for node in range(node_count):
            before, after = max(node - 1, 0), min(node + 1, node_count - 1)
            features, offset_square, velocity_square = motion[node], 0.0, 0.0
            for i in range(size):
                offset[i] = coordinates[column, node, i] - means[column, i]
                step = coordinates[column, after, i] - coordinates[column, before, i]
                features[2, i] = step / (after - before)
                offset_square += offset[i] ** 2
                velocity_square += features[2, i] ** 2
            squared_speed += velocity_square / node_count
            offset_scale = 1 / (math.sqrt(offset_square) + _OFFSET_FLOOR)
            velocity_scale = 1 / (math.sqrt(velocity_square) + _VELOCITY_FLOOR)
            for i in range(size):
                offset[i] = offset[i + size] = offset_scale * offset[i]
                direction[i] = direction[i + size] = velocity_scale * features[2, i]
            for i in range(size):
                root = math.copysign(math.sqrt(abs(direction[i])), direction[i])
                cross_product = offset[i + next_axis] * direction[i + last_axis]
                cross_product -= offset[i + last_axis] * direction[i + next_axis]
                features[0, i] = _OFFSET_WEIGHT * abs(offset[i])
                features[1, i] = _DIRECTION_WEIGHT * root
                features[3, i] = _CROSS_PRODUCT_WEIGHT * cross_product
                features[4, i] = _ELEMENTWISE_PRODUCT_WEIGHT * offset[i] * direction[i]
        velocity_weight = _VELOCITY_WEIGHT / (math.sqrt(squared_speed) + _AMPLITUDE_FLOOR)
        for node in range(node_count):
            for i in range(size):
                motion[node, 2, i] *= velocity_weight
        values = motion.reshape(node_count, motion_size)
        for node in range(node_count):
            for i in range(motion_size):
                square += values[node, i] ** 2
        scale = np.float32(_RMS_NODE_NORM / (math.sqrt(square / node_count) + 1e-6))
        for node in range(node_count):
            for i in range(motion_size):
                nodes[column, node, i] = scale * values[node, i]
            for i in range(wrist_count):
                log_distance = math.log(head_distances[column, node, i] + _HEAD_DISTANCE_FLOOR_M)
                nodes[column, node, motion_size + i] = _HEAD_DISTANCE_WEIGHT * log_distance
            half = coarse[column, 2 * node // node_count * node_size :]
            for i in range(node_size):
                half[i] += half_weight * nodes[column, node, i]
        for i in range(summaries.shape[1]):
            coarse[column, 2 * node_size + i] = summaries[column, i]
    return nodes, coarse
