"""Instructions on whole float vectors and matrices.

Each follows the formula in its specification and rounds after every step, as a device without fused operations does.
"""

from __future__ import annotations

import math

from pellucid.semantics.floats import Arithmetic
from pellucid.semantics.values import Value, as_members, from_lanes, lanes_of
from pellucid.spirv.opcodes import Glsl, Op

Vector = list[float]
Matrix = list[list[float]]  # Columns.


def evaluate_on_vectors(opcode: int, arithmetic: Arithmetic, values: list[Value]) -> Value:
    x = _read_vector(arithmetic, values[0])
    if opcode == Glsl.LENGTH:
        return arithmetic.write(_length(arithmetic, x))
    if opcode == Glsl.NORMALIZE:
        length = _length(arithmetic, x)
        if length == 0.0 or math.isinf(length):
            arithmetic.caveats.varies = "normalizing a vector whose length is zero or overflows"
        return _write_vector(arithmetic, [arithmetic.divide(lane, length) for lane in x])
    y = _read_vector(arithmetic, values[1])
    if opcode == Op.DOT:
        return arithmetic.write(_dot(arithmetic, x, y))
    if opcode == Op.OUTER_PRODUCT:
        return _write_matrix(arithmetic, [_scale(arithmetic, x, lane) for lane in y])
    if opcode == Glsl.DISTANCE:
        return arithmetic.write(_length(arithmetic, _subtract(arithmetic, x, y)))
    if opcode == Glsl.CROSS:
        first = [arithmetic.multiply(x[(index + 1) % 3], y[(index + 2) % 3]) for index in range(3)]
        second = [arithmetic.multiply(y[(index + 1) % 3], x[(index + 2) % 3]) for index in range(3)]
        return _write_vector(arithmetic, _subtract(arithmetic, first, second))
    if opcode == Glsl.REFLECT:
        factor = arithmetic.multiply(2.0, _dot(arithmetic, y, x))
        return _write_vector(arithmetic, _subtract(arithmetic, x, _scale(arithmetic, y, factor)))
    z = _read_vector(arithmetic, values[2])
    if opcode == Glsl.FACE_FORWARD:
        return _write_vector(arithmetic, x if _dot(arithmetic, z, y) < 0.0 else [-lane for lane in x])
    return _write_vector(arithmetic, _refract(arithmetic, x, y, z[0]))


def evaluate_on_matrices(opcode: int, arithmetic: Arithmetic, values: list[Value]) -> Value:
    if opcode == Op.VECTOR_TIMES_MATRIX:
        row = _read_vector(arithmetic, values[0])
        products = [_dot(arithmetic, row, column) for column in _read_matrix(arithmetic, values[1])]
        return _write_vector(arithmetic, products)
    matrix = _read_matrix(arithmetic, values[0])
    if opcode == Glsl.DETERMINANT:
        return arithmetic.write(_determinant(arithmetic, matrix))
    if opcode == Glsl.MATRIX_INVERSE:
        return _write_matrix(arithmetic, _inverse(arithmetic, matrix))
    if opcode == Op.MATRIX_TIMES_MATRIX:
        columns = _read_matrix(arithmetic, values[1])
        return _write_matrix(arithmetic, [_transform(arithmetic, matrix, column) for column in columns])
    right = _read_vector(arithmetic, values[1])
    if opcode == Op.MATRIX_TIMES_VECTOR:
        return _write_vector(arithmetic, _transform(arithmetic, matrix, right))
    return _write_matrix(arithmetic, [_scale(arithmetic, column, right[0]) for column in matrix])


def _read_vector(arithmetic: Arithmetic, value: Value) -> Vector:
    return [arithmetic.read(lane) for lane in lanes_of(value)]


def _read_matrix(arithmetic: Arithmetic, value: Value) -> Matrix:
    return [_read_vector(arithmetic, column) for column in as_members(value)]


def _write_vector(arithmetic: Arithmetic, vector: Vector) -> Value:
    return from_lanes([arithmetic.write(lane) for lane in vector])


def _write_matrix(arithmetic: Arithmetic, matrix: Matrix) -> Value:
    return [_write_vector(arithmetic, column) for column in matrix]


def _scale(arithmetic: Arithmetic, vector: Vector, factor: float) -> Vector:
    return [arithmetic.multiply(lane, factor) for lane in vector]


def _subtract(arithmetic: Arithmetic, left: Vector, right: Vector) -> Vector:
    return [arithmetic.subtract(left[index], right[index]) for index in range(len(left))]


def _dot(arithmetic: Arithmetic, left: Vector, right: Vector) -> float:
    total = arithmetic.multiply(left[0], right[0])
    for index in range(1, len(left)):
        total = arithmetic.add(total, arithmetic.multiply(left[index], right[index]))
    return total


def _length(arithmetic: Arithmetic, vector: Vector) -> float:
    length = arithmetic.square_root(_dot(arithmetic, vector, vector))
    if math.isinf(length) or (length == 0.0 and any([lane != 0.0 for lane in vector])):
        arithmetic.caveats.varies = "a length whose square does not fit"
    return abs(vector[0]) if len(vector) == 1 else length


def _transform(arithmetic: Arithmetic, matrix: Matrix, vector: Vector) -> Vector:
    return [_dot(arithmetic, [column[row] for column in matrix], vector) for row in range(len(matrix[0]))]


def _refract(arithmetic: Arithmetic, incident: Vector, normal: Vector, ratio: float) -> Vector:
    cosine = _dot(arithmetic, normal, incident)
    sine_squared = arithmetic.subtract(1.0, arithmetic.multiply(cosine, cosine))
    k = arithmetic.subtract(1.0, arithmetic.multiply(arithmetic.multiply(ratio, ratio), sine_squared))
    if k < 0.0:
        return [0.0] * len(incident)
    factor = arithmetic.add(arithmetic.multiply(ratio, cosine), arithmetic.square_root(k))
    return _subtract(arithmetic, _scale(arithmetic, incident, ratio), _scale(arithmetic, normal, factor))


def _cofactor(arithmetic: Arithmetic, matrix: Matrix, column: int, row: int) -> float:
    minor = [kept[:row] + kept[row + 1 :] for kept in matrix[:column] + matrix[column + 1 :]]
    determinant = _determinant(arithmetic, minor)
    return -determinant if (column + row) & 1 else determinant


def _determinant(arithmetic: Arithmetic, matrix: Matrix) -> float:
    if len(matrix) == 1:
        return matrix[0][0]
    return _dot(arithmetic, matrix[0], [_cofactor(arithmetic, matrix, 0, row) for row in range(len(matrix))])


def _inverse(arithmetic: Arithmetic, matrix: Matrix) -> Matrix:
    determinant = _determinant(arithmetic, matrix)
    # No determinant exceeds the product of the column lengths. One far below it is mostly rounding error.
    bound = 1.0
    for column in matrix:
        bound *= math.hypot(*column)
    if not abs(determinant) > bound * (1e-2 if arithmetic.width == 16 else 1e-5):
        arithmetic.caveats.undefined = "the inverse of a singular or nearly singular matrix"
    inverse: Matrix = []
    for row in range(len(matrix)):
        cofactors = [_cofactor(arithmetic, matrix, index, row) for index in range(len(matrix))]
        inverse.append([arithmetic.divide(cofactor, determinant) for cofactor in cofactors])
    return inverse
