/**
 * Decides where a task's UDF calls run: as compiled code in the JVM, or in a Python worker.
 *
 * <p>{@link org.elementwise.dispatch.TaskWorkerRegistry} owns a task's workers, and has one {@link
 * org.elementwise.dispatch.UdfDispatcher} for each call site. Compiled code either returns exactly
 * what Python would for a row, or falls back, in which case the dispatcher sends that row to
 * Python.
 */
package org.elementwise.dispatch;
