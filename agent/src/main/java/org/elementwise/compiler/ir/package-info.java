/**
 * The compiler's intermediate representation (IR): basic blocks of instructions on virtual
 * registers, not in SSA form. The Python frontend sends it in Python's {@code marshal} format.
 */
package org.elementwise.compiler.ir;
