/**
 * The JVM representation of Python values in compiled UDFs, with Python's rules for equality,
 * ordering and hashing. {@link org.elementwise.compiler.types.PyType} lists the types. For a value
 * that these classes cannot handle exactly as CPython does, {@link
 * org.elementwise.compiler.types.Fallback} makes the Python worker evaluate the call instead.
 */
package org.elementwise.compiler.types;
