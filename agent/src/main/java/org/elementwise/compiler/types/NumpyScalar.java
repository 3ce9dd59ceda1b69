package org.elementwise.compiler.types;

/**
 * An element of a {@link NumpyArray} or a {@link PyVector}. It can only be converted with {@code
 * float} or {@code int}, because its arithmetic and its coercion by Spark differ from a float's.
 */
public record NumpyScalar(double value) implements PyObject {}
