package org.elementwise.compiler.codegen;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.elementwise.compiler.analysis.TypedInstruction;
import org.elementwise.compiler.ir.Instruction;

/** Finds the loops in typed IR. Its edges are those of jumps, branches and exception handlers. */
final class ControlFlowGraph {
  private final List<List<TypedInstruction>> blocks;

  ControlFlowGraph(List<List<TypedInstruction>> blocks) {
    this.blocks = blocks;
  }

  /**
   * Returns true if the two blocks are the same, or control can flow from the first to the second.
   */
  boolean isReachable(int sourceBlock, int targetBlock) {
    Set<Integer> visitedBlocks = new HashSet<>(List.of(sourceBlock));
    for (Deque<Integer> worklist = new ArrayDeque<>(visitedBlocks); !worklist.isEmpty(); ) {
      streamSuccessors(worklist.pop()).filter(visitedBlocks::add).forEach(worklist::add);
    }
    return visitedBlocks.contains(targetBlock);
  }

  /**
   * Returns true if {@code instruction} is the addition of {@code a += b} or {@code a = a + b} in a
   * loop. On strings, that takes quadratic time in Java, whereas CPython appends in place.
   */
  boolean isAppendInLoop(Instruction instruction, int blockIndex) {
    Predicate<Instruction> assignsToLeftOperand =
        move ->
            move.opcode() == Instruction.Opcode.MOVE
                && move.operands()[0] == instruction.target()
                && move.target() == instruction.operands()[0];
    return (instruction.intrinsicName().equals("+=") || instruction.intrinsicName().equals("+"))
        && blocks.get(blockIndex).stream()
            .map(TypedInstruction::instruction)
            .anyMatch(assignsToLeftOperand)
        && streamSuccessors(blockIndex).anyMatch(successor -> isReachable(successor, blockIndex));
  }

  private IntStream streamSuccessors(int blockIndex) {
    return blocks.get(blockIndex).stream()
        .map(TypedInstruction::instruction)
        .flatMapToInt(instruction ->
            instruction.hasHandler()
                ? IntStream.of(instruction.handler())
                : IntStream.of(instruction.successors()));
  }
}
