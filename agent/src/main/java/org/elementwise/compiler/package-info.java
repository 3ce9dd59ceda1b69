/**
 * Compiles simple Python UDFs to JVM bytecode. The frontend is in the Python runtime, and produces
 * IR. {@link org.elementwise.compiler.UdfCompiler} reads that ({@code ir}), checks it for side
 * effects and infers its types ({@code analysis}), and generates a class ({@code codegen}) that
 * calls into {@code runtime} and {@code intrinsics}.
 */
package org.elementwise.compiler;
