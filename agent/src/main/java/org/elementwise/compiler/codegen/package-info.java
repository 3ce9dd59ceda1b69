/** Generates the JVM class of a compiled UDF from typed IR, with ASM. */
package org.elementwise.compiler.codegen;
