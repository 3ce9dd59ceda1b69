/**
 * What generated code uses at run time: its superclass, the conversions between Spark's and
 * Python's values, and the limit on the time and memory of one call.
 */
package org.elementwise.compiler.runtime;
