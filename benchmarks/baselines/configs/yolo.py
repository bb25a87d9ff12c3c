"""YOLOv3 on our backbone's two levels, with anchors of the defects' sizes."""

model = dict(
    _delete_=True,
    type="YOLOV3",
    neck=dict(type="YOLOV3Neck", num_scales=2, in_channels=[256, 128], out_channels=[64, 32]),
    bbox_head=dict(
        type="YOLOV3Head",
        num_classes=6,
        in_channels=[64, 32],
        out_channels=[128, 64],
        featmap_strides=[16, 8],
        anchor_generator=dict(
            type="YOLOAnchorGenerator",
            base_sizes=[[(40, 40), (32, 64), (64, 32)], [(22, 22), (20, 34), (34, 20)]],
            strides=[16, 8],
        ),
        bbox_coder=dict(type="YOLOBBoxCoder"),
        loss_cls=dict(type="CrossEntropyLoss", use_sigmoid=True, reduction="sum"),
        loss_conf=dict(type="CrossEntropyLoss", use_sigmoid=True, reduction="sum"),
        loss_xy=dict(type="CrossEntropyLoss", use_sigmoid=True, loss_weight=2.0, reduction="sum"),
        loss_wh=dict(type="MSELoss", loss_weight=2.0, reduction="sum"),
    ),
    train_cfg=dict(assigner=dict(type="GridAssigner", pos_iou_thr=0.5, neg_iou_thr=0.5, min_pos_iou=0)),
    test_cfg=dict(
        nms_pre=1000, min_bbox_size=0, score_thr=0.05, conf_thr=0.005, nms=dict(type="nms", iou_threshold=0.45),
        max_per_img=300,
    ),
)  # fmt: skip
