/**
 * Translates Catalyst expressions that contain Python UDF calls to a {@code BatchProgram}, and
 * chooses the {@code EvaluationStrategy} of each call. {@code ProgramBuilder} is the entry point,
 * and has one {@code Lift*} rule for each family of higher-order functions. To lift a call is to
 * evaluate it for the elements of many rows in one batch.
 */
package org.elementwise.program.builder;
