/**
 * Describes a Python UDF, its call sites and their metrics.
 *
 * <p>Both query plans and the code that talks to Python workers use these types, so that neither
 * has to depend on the other for them.
 */
package org.elementwise.udf;
