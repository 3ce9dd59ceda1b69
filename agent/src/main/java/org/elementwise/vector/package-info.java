/**
 * Columnar storage for the values of a batch.
 *
 * <p>A {@link org.elementwise.vector.ValueVector} holds a value, a null or an error for each row. A
 * "row" is whatever an expression is evaluated for: an input row, or an array element inside a
 * lambda. A row ID is an index into a vector, and a selection is an {@code int[]} of row IDs.
 */
package org.elementwise.vector;
