/**
 * Java implementations of Python's operators, built-in functions and methods, which compiled UDFs
 * call. Each is a static method annotated with {@link
 * org.elementwise.compiler.intrinsics.Intrinsic}. It either returns exactly what CPython returns,
 * or throws, in which case the Python worker evaluates the UDF call.
 *
 * <p>A method that implements a Python function is usually named after that function.
 */
package org.elementwise.compiler.intrinsics;
