/**
 * The physical operator {@link org.elementwise.execution.ElementwiseExec}, and the vectorized
 * interpreter that evaluates its {@link org.elementwise.program.BatchProgram} in a task.
 *
 * <p>{@code BatchPipeline} reads the input in batches, and {@code ProgramEvaluator} evaluates each
 * expression for a whole {@code ScopeBatch}. For a higher-order function, {@code ChunkedLoop}
 * flattens the collections into child batches that have one row per element.
 *
 * <p>A row is <i>deferred</i> to a later batch if its batch exceeds the memory limit, or if an
 * iterator UDF (one that takes an iterator of batches) needs more input before it returns the row's
 * result. {@code IntermediateResults} saves the values already computed for that row, so that no
 * UDF call is repeated.
 */
package org.elementwise.execution;
