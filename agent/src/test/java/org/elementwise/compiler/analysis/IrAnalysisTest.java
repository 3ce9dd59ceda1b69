package org.elementwise.compiler.analysis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.elementwise.compiler.ir.Instruction;
import org.elementwise.compiler.ir.Instruction.Opcode;
import org.elementwise.compiler.ir.IrFunction;
import org.elementwise.compiler.ir.IrModule;
import org.elementwise.compiler.ir.IrPrinter;
import org.elementwise.compiler.types.PyType;
import org.elementwise.compiler.types.PyTypeSet;
import org.junit.jupiter.api.Test;

/** Tests {@link TypeInference} and {@link PurityChecker} on handwritten IR. */
class IrAnalysisTest {
  private static final int BOOL = PyTypeSet.of(PyType.BOOL);
  private static final int INT = PyTypeSet.of(PyType.INT);
  private static final int STR = PyTypeSet.of(PyType.STR);
  private static final int LIST = PyTypeSet.of(PyType.LIST);
  private static final String LOCATION = "udfs.py:1";
  private static final int FIRST_CONSTANT = ~0;
  private static final int SECOND_CONSTANT = ~1;

  @Test
  void typesAreMergedWhereControlFlowJoins() {
    IrModule module =
        buildModule(
            List.of(
                List.of(buildJump(Opcode.BRANCH, new int[] {0}, 1, 2)),
                List.of(
                    buildInstruction(Opcode.MOVE, 1, FIRST_CONSTANT),
                    buildJump(Opcode.JUMP, new int[0], 3)),
                List.of(
                    buildInstruction(Opcode.MOVE, 1, SECOND_CONSTANT),
                    buildJump(Opcode.JUMP, new int[0], 3)),
                List.of(buildInstruction(Opcode.RETURN, 0, 1))));

    var blocks = TypeInference.inferTypes(module, new int[] {BOOL}, new int[] {INT, STR}).blocks;

    assertThat(blocks.get(3).getFirst().operandTypes()).containsExactly(INT | STR);
  }

  @Test
  void intrinsicWithNoMatchingOverloadEndsItsBlock() {
    IrModule module =
        buildSingleBlock(buildCall("-", 2, 0, 1), buildInstruction(Opcode.RETURN, 0, 2));

    var block =
        TypeInference.inferTypes(module, new int[] {STR, INT}, new int[0]).blocks.getFirst();

    assertThat(block).hasSize(1);
    assertThat(block.getFirst().alwaysFallsBack()).isTrue();
    assertThat(block.getFirst().createUnsupportedException())
        .hasMessage("udfs.py:1: it applies - to the unsupported operand types (str, int)");
  }

  @Test
  void readOfAnUnboundVariableAlwaysFallsBack() {
    IrModule module =
        buildSingleBlock(
            buildInstruction(Opcode.UNBIND, 0),
            buildInstruction(Opcode.CHECK_BOUND, 0),
            buildInstruction(Opcode.RETURN, 0, 0));

    var block = TypeInference.inferTypes(module, new int[0], new int[0]).blocks.getFirst();

    assertThat(block).extracting(TypedInstruction::alwaysFallsBack).containsExactly(false, true);
  }

  @Test
  void operationThatIsNoIntrinsicIsRejected() {
    IrModule module = buildSingleBlock(buildCall("print", 1, 0));

    assertThatThrownBy(() -> PurityChecker.requirePure(module, new int[0], new int[0]))
        .hasMessage("udfs.py:1: it uses the unsupported operation print");
  }

  @Test
  void mutationThroughAnAliasOfACapturedListIsRejected() {
    IrModule module =
        buildSingleBlock(
            buildInstruction(Opcode.MOVE, 1, FIRST_CONSTANT), buildCall(".append", 2, 1, 0));

    assertThatThrownBy(() -> PurityChecker.requirePure(module, new int[] {LIST}, new int[1]))
        .hasMessage("udfs.py:1: it may mutate a captured collection with .append");
  }

  @Test
  void mutationOfALiteralIsPure() {
    IrModule module =
        buildSingleBlock(
            buildInstruction(Opcode.COPY_LITERAL, 1, FIRST_CONSTANT),
            buildCall(".append", 2, 1, SECOND_CONSTANT));

    assertThatCode(() -> PurityChecker.requirePure(module, new int[] {LIST, LIST}, new int[2]))
        .doesNotThrowAnyException();
  }

  @Test
  void itemOfAnotherCollectionMayBeMutatedUntilACapturedListIsStored() {
    Instruction readItem = buildCall("[]", 2, 0, 1);
    Instruction mutateItem = buildCall(".append", 3, 2, 1);
    Instruction storeCapturedList = buildCall("[]=", 4, 0, 1, FIRST_CONSTANT);
    int[] constantTypes = {LIST};

    assertThatCode(() ->
            PurityChecker.requirePure(
                buildSingleBlock(readItem, mutateItem), constantTypes, new int[1]))
        .doesNotThrowAnyException();
    assertThatThrownBy(() ->
            PurityChecker.requirePure(
                buildSingleBlock(storeCapturedList, readItem, mutateItem),
                constantTypes,
                new int[1]))
        .hasMessageEndingWith("it may mutate a captured collection with .append");
  }

  @Test
  void keywordsAreBoundByName() {
    Instruction split =
        new Instruction(
            Opcode.CALL_INTRINSIC,
            ".split",
            3,
            new int[] {0, 1, 2},
            new int[0],
            List.of("maxsplit", "sep"),
            Instruction.NO_HANDLER,
            LOCATION,
            0);

    var block =
        TypeInference.inferTypes(buildSingleBlock(split), new int[] {STR, INT, STR}, new int[0])
            .blocks
            .getFirst();

    assertThat(block.getFirst().overloads().getFirst().operandIndexes()).containsExactly(0, 2, 1);
  }

  @Test
  void printerShowsOperandsAndLocations() {
    IrModule module =
        buildSingleBlock(
            buildCall("+", 1, 0, FIRST_CONSTANT), buildJump(Opcode.BRANCH, new int[] {1}, 1, 2));

    assertThat(IrPrinter.formatModule(module))
        .isEqualTo("f0 b0:\n  r1 = + r0, c0  # udfs.py:1\n  BRANCH r1 -> b1, b2  # udfs.py:1\n");
  }

  private static IrModule buildSingleBlock(Instruction... instructions) {
    return buildModule(List.of(List.of(instructions)));
  }

  private static IrModule buildModule(List<List<Instruction>> blocks) {
    return new IrModule(List.of(new IrFunction(blocks)));
  }

  private static Instruction buildInstruction(Opcode opcode, int target, int... operands) {
    return new Instruction(
        opcode, "", target, operands, new int[0], List.of(), Instruction.NO_HANDLER, LOCATION, 0);
  }

  private static Instruction buildCall(String intrinsicName, int target, int... operands) {
    return new Instruction(
        Opcode.CALL_INTRINSIC,
        intrinsicName,
        target,
        operands,
        new int[0],
        List.of(),
        Instruction.NO_HANDLER,
        LOCATION,
        0);
  }

  private static Instruction buildJump(Opcode opcode, int[] operands, int... successors) {
    return new Instruction(
        opcode, "", 0, operands, successors, List.of(), Instruction.NO_HANDLER, LOCATION, 0);
  }
}
