/**
 * The intermediate representation between planning and execution: immutable, serializable records
 * that describe what the {@code ElementwiseExec} operator computes for a batch of rows. The driver
 * builds them in {@code program.builder}, and tasks evaluate them in {@code execution}.
 */
package org.elementwise.program;
