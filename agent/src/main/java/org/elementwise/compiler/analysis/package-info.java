/**
 * The analyses of the IR that precede code generation: the check for side effects, and type
 * inference, which also selects the overloads of each intrinsic (a Java implementation of a Python
 * operation).
 */
package org.elementwise.compiler.analysis;
