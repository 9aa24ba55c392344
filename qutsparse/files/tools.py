"""What is known of the layout of each tool's tables. A further tool is one more entry."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .names import heading

_OUTER_COLUMNS = 40  # a tool is known by the headings at either end of its table


@dataclass(frozen=True)
class Tool:
    """One tool's layout. Headings match whatever their case, punctuation and leading #.

    Attributes:
        signs: The headings by which the tool's table is known. An entry with none holds for every
            table, so its patterns must be ones that mean nothing else.
        missing: Its spellings of a missing value.

        preamble: A pattern for the rows above the header, with tabs between their cells. Its groups
            `annotations` and `traits` may count the columns that follow the features' names and
            the rows that follow the header.
        trait_rows: A pattern for the first cell of a row that describes the columns. Its group
            `name` names the row, and its group `value` is what the row says of the first column.
        keyed_rows: A pattern for the names of the trait rows whose cells read "name: value".
        kinds_row: The name of the trait row that gives each column's kind.
        sample_kind: The kind of the columns that hold samples.
        factor_kind: The kind of the columns that hold labels, even if those are numbers.

        feature_names: With features in rows, the columns that name them, the best first.
        annotations: With features in rows, the columns that describe them.
        flags: With features in rows, the columns in which a + marks one that is not to be used.
        blocks: Where each sample has several columns, a pattern for each block of them, the best
            first. Its group is the sample's name.
        class_rows: With features in rows, a pattern for the names of the first rows, if they
            describe the samples.

        sample_names: With samples in rows, the column that names them.
        bookkeeping: With samples in rows, the columns that hold no measurements.
        tallies: A pattern for the names of what is listed among the features but is none.
        tallies_are: What those are, to complete "These ... and are left out".
    """

    name: str
    signs: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()

    preamble: str | None = None
    trait_rows: str | None = None
    keyed_rows: str | None = None
    kinds_row: str | None = None
    sample_kind: str | None = None
    factor_kind: str | None = None

    feature_names: tuple[str, ...] = ()
    annotations: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    blocks: tuple[str, ...] = ()
    class_rows: str | None = None

    sample_names: str | None = None
    bookkeeping: tuple[str, ...] = ()
    tallies: str | None = None
    tallies_are: str = "count reads that belong to no feature"


PLINK = Tool(
    "PLINK's tables of samples",
    signs=("IID",),
    missing=("-9", "NONE"),
    sample_names="IID",
    bookkeeping=("FID", "SID", "PAT", "MAT"),
)
TOOLS = (
    Tool(
        "cBioPortal's clinical data",
        preamble=r"(#.*\n)*#(STRING|NUMBER|BOOLEAN)\t.*\n(#.*\n)*"
        r"|(#.*\n)+(?=(.*\t)?(PATIENT_ID|SAMPLE_ID)[\t\n])",
        missing=(
            *("[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Not Reported]"),
            *("[Unknown]", "[Discrepancy]", "[Pending]", "[Completed]"),
        ),
    ),
    Tool(
        "cBioPortal's profiles",
        feature_names=("Hugo_Symbol", "Entrez_Gene_Id"),
        annotations=("Hugo_Symbol", "Entrez_Gene_Id", "Cytoband"),
    ),
    Tool(
        "GEO's series matrix",
        preamble=r"(!.*\n)+(?=ID_REF\t)",
        trait_rows=r"!Sample_(?P<name>title|(source_name|characteristics)_ch\d)",
        keyed_rows=r"characteristics_ch\d",
        feature_names=("ID_REF",),
    ),
    Tool(
        "GCT",
        preamble=r"#1\.[23]\t*\n\d+\t\d+(\t(?P<annotations>\d+)\t(?P<traits>\d+))?\t*\n",
    ),
    Tool(
        "GCT 1.2",
        signs=("Name", "Description"),
        feature_names=("Name",),
        annotations=("Description",),
    ),
    Tool(
        "QIIME",
        trait_rows=r"#(?P<name>q2:\w+)",
        kinds_row="q2:types",
        factor_kind="categorical",
        missing=("missing: not collected", "missing: not provided", "missing: restricted access"),
        feature_names=("OTU ID", "Feature ID"),
        annotations=("taxonomy", "Consensus Lineage", "ConsensusLineage"),
    ),
    Tool(
        "mothur",
        signs=("label", "Group", "numOtus"),
        sample_names="Group",
        bookkeeping=("label", "numOtus"),
    ),
    Tool(
        "MetaPhlAn",
        signs=("clade_name",),
        feature_names=("clade_name",),
        annotations=("NCBI_tax_id", "clade_taxid"),
        tallies="UNKNOWN|unclassified",
    ),
    Tool(
        "MetaPhlAn and HUMAnN",
        tallies=r"(READS_)?UNMAPPED|UNCLASSIFIED|(UNINTEGRATED|UNGROUPED|UniRef\d+_unknown)(\|.*)?",
    ),
    Tool("MetaboAnalyst", class_rows=r"(?i)#?(label|class|group|condition|phenotype)(:.*)?"),
    Tool(
        "featureCounts",
        signs=("Geneid", "Length"),
        feature_names=("Geneid",),
        annotations=("Chr", "Start", "End", "Strand", "Length"),
    ),
    Tool(
        "HTSeq",
        tallies="X?__ambiguous|(X?__)?(no_feature|too_low_aQual|not_aligned|alignment_not_unique)",
    ),
    Tool("STAR", tallies="N_(unmapped|multimapping|noFeature|ambiguous)"),
    Tool(
        "MaxQuant",
        feature_names=("Protein IDs", "Majority protein IDs"),
        flags=("Reverse", "Potential contaminant", "Contaminant", "Only identified by site"),
        blocks=(
            "LFQ[ .]intensity[ .](.+)",
            "Reporter[ .]intensity[ .]corrected[ .](.+)",
            "Intensity[ .](.+)",
            "iBAQ[ .](?!peptides)(.+)",
        ),
        tallies="(REV|CON)__.+",
        tallies_are="are decoys or contaminants",
    ),
    Tool(
        "Perseus",
        trait_rows=r"#!\{([CN]:)?(?P<name>[^}]*)\}(?P<value>.*)",
        kinds_row="Type",
        sample_kind="E",
        feature_names=("T: Protein IDs", "T: Majority protein IDs"),
        flags=("C: Reverse", "C: Potential contaminant", "C: Only identified by site"),
    ),
    PLINK,
    Tool("PLINK's .raw", signs=("IID", "PAT", "MAT"), bookkeeping=("PHENOTYPE",)),
    Tool(
        "PLINK's .traw",
        signs=("CHR", "SNP", "COUNTED"),
        feature_names=("SNP",),
        annotations=("CHR", "(C)M", "POS", "COUNTED", "ALT"),
    ),
)


def tools_of(names: Sequence[str]) -> list[Tool]:
    """The entries that hold for a table with these headings."""
    outer = set(map(heading, [*names[:_OUTER_COLUMNS], *names[-_OUTER_COLUMNS:]]))
    return [tool for tool in TOOLS if outer.issuperset(map(heading, tool.signs))]


def tallies_among(names: Sequence[str], tools: Sequence[Tool]) -> dict[str, str]:
    """Those of `names` that are no features, each with what it is."""
    return {
        name: tool.tallies_are
        for tool in tools
        if tool.tallies is not None
        for name in filter(re.compile(tool.tallies).fullmatch, names)
    }
