/**
 * The client for a task's Python worker: it starts {@code elementwise_runtime} in the worker,
 * connects to it, and asks it to call UDFs, to run whole folds and sorts ("replay"), and to
 * translate UDFs to the IR of the UDF compiler. Whether a call goes to Python or to code compiled
 * for the JVM is decided in {@code org.elementwise.dispatch}.
 */
package org.elementwise.python;
