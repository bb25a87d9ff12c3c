import numpy as np
import pytest
import torch
from PIL import Image
from torchvision.ops import batched_nms

from metrology_kit.networks import Network
from metrology_kit.training.export import export_onnx
from pcb_detect.boxes import centres, overlaps
from pcb_detect.labels.example import Example
from pcb_detect.merging import merge
from pcb_detect.model import CPU_WEIGHTS, SHIPPED, WEIGHTS, ModelFacts
from pcb_detect.pictures import levelled
from pcb_detect.traces import find_traces
from pcb_detect.training import photos
from pcb_detect.training.export import _Traceable
from pcb_detect.training.network import build_network, load_config, start_from_model
from pcb_detect.training.patches import Patch, cut
from tests.boards import photo

CLASSES = ModelFacts.load(SHIPPED).classes


@pytest.fixture(scope="module")
def picture():
    image = photo(defects=10, trace_px=7, shape=(384, 448)).image
    traces = find_traces(image)
    return levelled(image, traces.colour, traces.step)


def assert_equals_mmdetection(network, path, picture):
    from mmdet.structures import DetDataSample

    sample = DetDataSample(metainfo={"img_shape": picture.shape[:2], "scale_factor": (1, 1)})
    with torch.no_grad():
        batch = {"inputs": [torch.from_numpy(picture).permute(2, 0, 1)], "data_samples": [sample]}
        theirs = network.eval().test_step(batch)[0].pred_instances[:6]
    boxes, scores = map(torch.from_numpy, Network(path)(picture))
    rows, labels = (scores > 0.01).nonzero().T
    kept = batched_nms(boxes[rows], scores[rows, labels], labels, network.test_cfg.rcnn.nms.iou_threshold)[:6]
    assert labels[kept].tolist() == theirs.labels.tolist()
    np.testing.assert_allclose(boxes[rows[kept]], theirs.bboxes, atol=0.02)
    np.testing.assert_allclose(scores[rows, labels][kept], theirs.scores, atol=1e-3)


def test_the_shipped_file_gives_mmdetections_own_output(picture):
    network = build_network(load_config("slim"), len(CLASSES))
    start_from_model(network, SHIPPED, CLASSES)
    assert_equals_mmdetection(network, SHIPPED / WEIGHTS, picture)


def test_the_papers_network_has_its_size_and_exports(picture, tmp_path):
    torch.manual_seed(0)
    network = build_network(load_config("paper"), 6)
    assert sum(each.numel() for each in network.parameters() if each.requires_grad) == pytest.approx(68.94e6, rel=1e-4)
    network.half().float().test_cfg.rpn.max_per_img = 50
    export_onnx(
        _Traceable(network),
        torch.from_numpy(picture[:128, :128]),
        tmp_path / "a.onnx",
        axes={"picture": {0: "h", 1: "w"}, "boxes": {}, "scores": {}},
    )
    assert_equals_mmdetection(network, tmp_path / "a.onnx", picture[:256, :192].copy())


def test_eight_bits_find_the_same_defects(picture):
    exact, fast = (merge(*Network(SHIPPED / name)(picture), CLASSES) for name in (WEIGHTS, CPU_WEIGHTS))
    exact = exact.above(0.7)
    overlap = overlaps(exact.boxes, fast.boxes)
    assert len(exact) >= 6
    assert overlap.max(1).min() > 0.85
    np.testing.assert_allclose(fast.scores[overlap.argmax(1)], exact.scores, atol=0.08)


def test_classes_keep_their_weights_by_name():
    six, two = (build_network(load_config("slim"), count) for count in (6, 2))
    start_from_model(six, SHIPPED, CLASSES)
    start_from_model(two, SHIPPED, ("scratch", "spur"))
    weights = [each.roi_head.bbox_head[2].fc_cls.weight for each in (six, two)]
    torch.testing.assert_close(weights[1][1:], weights[0][[CLASSES.index("spur"), 6]])


@pytest.mark.parametrize("seed", range(12))
def test_boxes_follow_their_patch(seed):
    image, box = np.zeros((300, 300, 3), np.uint8), np.array([140.0, 100, 170, 116])
    image[100:116, 140:170] = 255
    patch = cut(
        Patch(image, box[None], ("a",), np.zeros((2, 3))), centres(box), (70, 90), np.random.default_rng(seed), 1.2, box
    )
    weight = patch.image[..., 0] / 255
    middle = [np.average(axis, weights=weight) + 0.5 for axis in np.indices(weight.shape)[::-1]]
    np.testing.assert_allclose(centres(patch.boxes[0]), middle, atol=0.1)
    assert np.prod(patch.boxes[0, 2:] - patch.boxes[0, :2]) == pytest.approx(weight.sum(), rel=0.02)


def test_a_changed_template_is_read_again(tmp_path):
    board, template = tmp_path / "board.png", tmp_path / "template.png"
    Image.fromarray(photo(0, 6).image).save(board)
    examples, stored = [Example(board, np.zeros((0, 4)), (), template)], []
    for defects in 0, 6:
        Image.fromarray(photo(0, defects).image).save(template)
        stored += photos.store(examples, photos.survey(examples, tmp_path), None, 7, tmp_path, pairs=True)
    assert not np.array_equal(stored[0].image, stored[1].image)
