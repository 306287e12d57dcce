"""Small made-up stand-ins for the files that the manual's examples expect a reader to bring."""

import gzip

import gemmi

from tests.water.structures import crystal, write_pairs

PROTEINS = {
    "ubiquitin": "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG",
    "crambin": "TTCCPSIVARSNFNVCRLPGTPEAICATYTGCIIIPGATCPGDYAN",
}


def write(folder):
    (folder / "proteome.fasta").write_text("".join(f">{name}\n{chain}\n" for name, chain in PROTEINS.items()))
    rows = [f"{chain},{('HHHHHHCCEEEECC' * 6)[: len(chain)]}\n" for chain in PROTEINS.values()]
    (folder / "labelled.csv").write_text("sequence,dssp3\n" + "".join(rows))

    (folder / "3ptn.pdb.gz").write_bytes(gzip.compress(crystal(0).encode()))
    bound = gemmi.read_pdb_string(crystal(0, bound=True).replace("LIG", "BEN"))
    bound.setup_entities()
    bound.make_mmcif_document().write_file(str(folder / "3ptb.cif"))
    write_pairs(folder, 3)
